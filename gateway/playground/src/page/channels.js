/** The names that are not just the id with a capital letter. @type {Record<string, string>} */
const NAMES = { whatsapp: "WhatsApp", msteams: "Microsoft Teams" };

/** @param {string} id */
export const channelName = (id) => NAMES[id] ?? id[0].toUpperCase() + id.slice(1);
