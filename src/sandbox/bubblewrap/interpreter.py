"""Runs each line of stdin, a JSON pair of a marker and code, in one namespace, as a notebook would."""

import sys

# A file in the workspace, such as token.py, must not stand in for a module that this program needs.
current_folder = sys.path.pop(0)

import ast
import contextlib
import importlib
import json
import linecache
import os
import signal
import site
import traceback
import types

# Python leaves pip's folder off the path if it does not exist yet. It belongs ahead of the system's packages.
installed = site.getusersitepackages()
if installed not in sys.path:
    with contextlib.suppress(OSError):
        os.makedirs(installed)
    system = [index for index, path in enumerate(sys.path) if path in site.getsitepackages()]
    sys.path.insert(min(system, default=len(sys.path)), installed)

sys.path.insert(0, current_folder)
requests = os.fdopen(os.dup(0), "rb")
markers = os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
# The module that pickle and multiprocessing look in for what the code defines.
main = sys.modules["__main__"] = types.ModuleType("__main__")


def interrupt(*_):
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    raise KeyboardInterrupt


def run(code, name):
    # The shell may have installed something since the last run.
    site.addsitedir(installed)
    importlib.invalidate_caches()
    linecache.cache[name] = (len(code), None, code.splitlines(True), name)
    tree = compile(code, name, "exec", ast.PyCF_ONLY_AST)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, name, "exec"), vars(main))
    if last:
        sys.displayhook(eval(compile(ast.Expression(last.value), name, "eval"), vars(main)))


for number, line in enumerate(requests, 1):
    marker, source = json.loads(line)
    status = 0
    try:
        signal.signal(signal.SIGUSR1, interrupt)
        run(source, f"<code {number}>")
    except BaseException as error:
        status = 0 if isinstance(error, SystemExit) and not error.code else 1
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        if status:
            traceback.print_exception(type(error), error, frames)
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    os.write(markers, f"{marker}{status:03}".encode())
