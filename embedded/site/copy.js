const SHOWN_MS = 2000;

export function startCopying(button) {
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    button.textContent = (await copy(button)) ? "Copied" : "Selected";
    setTimeout(() => {
      button.textContent = label;
    }, SHOWN_MS);
  });
}

async function copy(button) {
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    return true;
  } catch {
    // A page served over plain HTTP, as on many intranets, has no clipboard object.
    getSelection().selectAllChildren(button.previousElementSibling);
    return document.execCommand("copy");
  }
}
