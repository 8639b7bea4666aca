import { startCopying } from "./copy.js";
import { carrySearch, startSearch } from "./search.js";

const input = document.querySelector("#query");
if (input) startSearch(input, document.querySelector("#bundles"), document.querySelector("#status"));
else carrySearch();
for (const button of document.querySelectorAll("[data-copy]")) startCopying(button);
