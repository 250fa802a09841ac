// For a browser with no headset: the address to open in one.

import { element } from "./dom.js";
import { getJson } from "./http.js";

const ADVICE = "This address works only on this computer, or through adb reverse. For a headset on the LAN, start wsp with --host 0.0.0.0 --https.";

export async function invite(container) {
  const { address, reachable } = await getJson("api/invitation");
  const code = element("img", { id: "code", src: "vr/code.png", alt: "That address as a QR code" });
  code.onerror = () => code.replaceWith(element("p", {}, "For a QR code, run pip install segno."));
  container.replaceChildren(
    element("p", {}, "This browser has no headset. Open this address in one:"),
    element("code", { id: "address" }, address),
    code,
    reachable ? "" : element("p", {}, ADVICE),
  );
  container.hidden = false;
}
