import { cues } from "../../engine/tools/cues.ts";

export const cue = cues(`
  browser, browse, click*, scroll*, navigate, log in, login, log into, log on, logged in, log me in, sign in,
  sign into, signed in, sign me in, sign up, sign me up, register, screenshot*, fill in, fill out, form, submit,
  site, website, account, my order*, order me, reorder, cart, basket, checkout, check me in, book a, book me,
  book the, booking, reserve, renew, unsubscribe, portal, dashboard,

  navegador, inicia sesion, iniciar sesion, navigateur, connecte toi, se connecter, accedi, einlogg*, logge,
  anmeld*, inlogg*, webseite, браузер*, войди*, сайт*, ब्राउज़र, متصفح, 浏览器, 登录, ブラウザ, ログイン, 브라우저*, 로그인*
`);
