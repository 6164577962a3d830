// An Oh My Pi extension. Over ACP a model's error looks like an answer, so this
// records how the latest reply really ended, in a file beside itself.
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** @typedef {{role: string, stopReason?: string, errorMessage?: string, errorStatus?: number}} Message */

/** @param {{on(name: "message_end", handler: (event: {message: Message}) => void): void}} omp */
export default function (omp) {
  omp.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    const { stopReason, errorMessage, errorStatus } = message;
    writeFileSync(join(import.meta.dirname, "ending.json"), JSON.stringify({ stopReason, errorMessage, errorStatus }));
  });
}
