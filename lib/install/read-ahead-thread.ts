import { workerData } from "node:worker_threads";
import { LISTING_BYTES, listingHashAt } from "./listing.ts";

const { folders, hashes } = workerData as { folders: string[]; hashes: SharedArrayBuffer };
const slots = Buffer.from(hashes);

// From the last, since the planner starts at the first.
for (const [index, folder] of [...folders.entries()].reverse())
  slots.write(listingHashAt(folder) ?? "", index * LISTING_BYTES, "hex");
