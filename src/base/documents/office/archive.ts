// An Office file is a zip archive of XML parts that point to each other.
import { basename, dirname, join } from "node:path/posix";
import { unzipSync } from "fflate";
import { invalid } from "../../errors.ts";
import { all, type Element, parseXml } from "./xml.ts";

const MAX_UNPACKED_MB = 50;

export interface Link {
  id: string | undefined;
  /** The last word of its type, such as `slide` or `image`. */
  kind: string;
  /** A part's path, or an address outside the file. */
  target: string;
}

export class Archive {
  /** Only the XML: pictures and the like stay packed. */
  readonly parts: Record<string, Uint8Array>;

  constructor(bytes: Uint8Array) {
    let unpacked = 0;
    // No part grows past the size that it declares.
    const isWanted = ({ name }: { name: string }): boolean => /\.(xml|rels)$/i.test(name);
    unzipSync(bytes, {
      filter(entry) {
        if (isWanted(entry)) unpacked += Math.max(entry.originalSize, entry.size);
        return false;
      },
    });
    if (unpacked > MAX_UNPACKED_MB * 2 ** 20)
      throw invalid(
        `this file unpacks to ${Math.ceil(unpacked / 2 ** 20)} MB, and the limit is ${MAX_UNPACKED_MB} MB.`,
      );
    this.parts = unzipSync(bytes, { filter: isWanted });
  }

  text(path: string): string {
    const part = this.parts[path];
    if (!part) throw new Error(`it lacks its part ${path}`);
    return new TextDecoder().decode(part);
  }

  xml(path: string, take?: (element: Element) => boolean): Element {
    return parseXml(this.text(path), take);
  }

  /** What a part points to. The archive itself is the part "". */
  links(path: string): Link[] {
    const list = join(dirname(path), "_rels", `${basename(path)}.rels`);
    return all(this.parts[list] && this.xml(list), "Relationship").map(({ attributes }) => {
      const { Id: id, Type = "", Target = "", TargetMode } = attributes;
      const inside = Target.startsWith("/") ? Target.slice(1) : join(dirname(path), Target);
      return { id, kind: basename(Type), target: TargetMode === "External" ? Target : inside };
    });
  }

  /** The parts of one kind that a part points to. */
  linked(path: string, kind: string): Element[] {
    return this.links(path).flatMap((link) => (link.kind === kind ? this.xml(link.target) : []));
  }

  /** Looks up a part's links by their ids. */
  targets(path: string): Map<string | undefined, string> {
    return new Map(this.links(path).map(({ id, target }) => [id, target]));
  }
}
