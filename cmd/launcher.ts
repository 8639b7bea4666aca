// `skilloci run` as one file. `pull` keeps a copy, which serves once the installed skilloci has moved or gone.
import { launch } from "./run.ts";

launch(process.argv.slice(3));
