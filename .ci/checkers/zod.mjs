// Reads a list of [type name, body], and writes the list of what Discord's schema of each type finds in the body.
import { json } from "node:stream/consumers";

// Imported by name, as the type checker's environment lacks them.
const [zod, schemas] = await Promise.all(["zod/mini", "discord-api-spec/zod"].map((name) => import(name)));
zod.config(zod.locales.en());

const bodies = /** @type {[string, unknown][]} */ (await json(process.stdin));
console.log(JSON.stringify(bodies.map(([name, body]) => schemas[`${name}Schema`].safeParse(body).error?.issues ?? [])));
