const RETRY_MS = 500;
const TICK_MS = 1000;
const MOST_SILENT_TICKS = 6;

/** A WebSocket that reconnects. The server sends the whole state on each connection.
 * `path` may be a function, which is asked at each attempt.
 * Returns a function that sends a message, and says whether the socket was open. */
export function connect(path, { onMessage, onFrame, onOpen, onClose }) {
  let socket;
  let silentTicks = null; // Since something was sent, with nothing heard after it.
  const drop = () => {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    silentTicks = null;
    onClose?.();
    setTimeout(open, RETRY_MS);
  };
  const open = () => {
    const url = new URL(typeof path === "function" ? path() : path, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    socket = new WebSocket(url);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => onOpen?.();
    socket.onmessage = ({ data }) => {
      silentTicks = null;
      if (typeof data === "string") onMessage(JSON.parse(data));
      else onFrame(data);
    };
    socket.onclose = drop;
  };
  // A link that dies without closing looks open to the browser for minutes.
  setInterval(() => silentTicks !== null && ++silentTicks > MOST_SILENT_TICKS && drop(), TICK_MS);
  open();
  return (message) => {
    if (socket.readyState !== WebSocket.OPEN) return false;
    socket.send(JSON.stringify(message));
    silentTicks ??= 0;
    return true;
  };
}
