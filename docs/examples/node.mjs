// Sends a batch and takes its final statuses by webhook. Needs Node 18, GATEWAYD_URL, GATEWAYD_SECRET,
// and the PORT and WEBHOOK_SECRET of `gatewayd webhook set NAME http://127.0.0.1:PORT/`.
import { createHmac, timingSafeEqual } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const { GATEWAYD_URL, GATEWAYD_SECRET, WEBHOOK_SECRET, PORT } = process.env;

// Any Standard Webhooks library does the same.
function verified(headers, body) {
  const timestamp = headers["webhook-timestamp"];
  const key = Buffer.from(WEBHOOK_SECRET.replace("whsec_", ""), "base64");
  const digest = createHmac("sha256", key).update(`${headers["webhook-id"]}.${timestamp}.`).update(body).digest("base64");
  const expected = Buffer.from(`v1,${digest}`);
  const signatures = (headers["webhook-signature"] ?? "").split(" ").map((s) => Buffer.from(s));
  return Math.abs(Date.now() / 1000 - timestamp) < 300 &&
    signatures.some((s) => s.length === expected.length && timingSafeEqual(s, expected));
}

// A request may be repeated: its request ids see to it that nothing is sent twice.
async function send(request) {
  for (;;) {
    const response = await fetch(`${GATEWAYD_URL}/v1/messages`, {
      method: "POST",
      headers: { Authorization: `Bearer ${GATEWAYD_SECRET}`, "Content-Type": "application/json" },
      body: JSON.stringify(request),
    });
    const answer = await response.json();
    if (response.ok) return answer;
    if (!response.headers.has("Retry-After")) throw new Error(`${answer.reason}: ${answer.detail}`);
    await sleep(1000 * response.headers.get("Retry-After"));
  }
}

const messages = [
  { request_id: "node-1001", to: "+6281234567892" },
  { request_id: "node-1002", to: "+62812" },
];
const open = new Set(messages.map((m) => m.request_id));

const server = createServer(async (request, response) => {
  const body = await buffer(request);
  if (!verified(request.headers, body)) return response.writeHead(401).end();
  const payload = JSON.parse(body);
  for (const event of payload.events ?? [payload]) {
    if (event.final && open.delete(event.request_id)) console.log(event.request_id, event.state, "charged", event.charged);
  }
  response.writeHead(204, { Connection: "close" }).end();
  if (open.size === 0) server.close();
}).listen(PORT, "127.0.0.1");

const answer = await send({ from: "Shop", text: "Your order has shipped.", messages });
for (const result of answer.messages) console.log(result.request_id, result.status, result.reason ?? "accepted");
