const RETRY_MS = 500;

/** A WebSocket that reconnects. The server sends the whole state on each connection.
 * Returns a function that sends a message, and says whether the socket was open. */
export function connect(path, { onMessage, onFrame, onOpen, onClose }) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  let socket;
  const open = () => {
    socket = new WebSocket(url);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => onOpen?.();
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") onMessage(JSON.parse(data));
      else onFrame(data);
    };
    socket.onclose = () => {
      onClose?.();
      setTimeout(open, RETRY_MS);
    };
  };
  open();
  return (message) => {
    const isOpen = socket.readyState === WebSocket.OPEN;
    if (isOpen) socket.send(JSON.stringify(message));
    return isOpen;
  };
}

export async function getJson(path) {
  const response = await fetch(path);
  const body = await response.json();
  if (!response.ok) throw new Error(body.message);
  return body;
}

/** The same after a reload, so that control stays, but new in a duplicated tab. */
export function tabName() {
  const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  const name = (reloaded && sessionStorage.getItem("tab")) || crypto.getRandomValues(new Uint32Array(2)).join("-");
  sessionStorage.setItem("tab", name);
  return name;
}
