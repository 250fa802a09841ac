const RETRY_MS = 500;

/** A WebSocket that reconnects. The server sends the whole state on each connection. */
export function connect(path, { onMessage, onFrame, onClose }) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  let socket;
  const open = () => {
    socket = new WebSocket(url);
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
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  };
}

export async function getJson(path) {
  const response = await fetch(path);
  const body = await response.json();
  if (!response.ok) throw new Error(body.message);
  return body;
}
