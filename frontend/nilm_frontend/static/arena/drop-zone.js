// A form's .drop-zone takes files and folders. On submit it uploads them in chunks, then posts only their ids.
import { forget, uploadAll } from "./uploader.js";

function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["bytes", "kB", "MB", "GB"][power]}`;
}

async function walk(entry) {
  if (entry.isFile) return [{ name: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) }];
  const reader = entry.createReader();
  const items = [];
  // A folder comes a hundred entries at a time.
  for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length; ) {
    items.push(...(await Promise.all(some.map(walk))).flat());
  }
  return items;
}

async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  return entries.length ? (await Promise.all(entries.map(walk))).flat() : picked(files);
}

const picked = (files) => [...files].map((file) => ({ name: file.webkitRelativePath || file.name, file }));

function setUp(zone) {
  const form = zone.closest("form");
  const [input, folderInput] = zone.querySelectorAll("input[type=file]");
  const [status, bar, clear] = ["[role=status]", "progress", "[data-clear]"].map((part) => zone.querySelector(part));
  const ids = zone.querySelector("[name=uploads]");
  const chosen = new Map();
  const total = () => [...chosen.values()].reduce((sum, { file }) => sum + file.size, 0);
  let sending = false;

  function say(text, bad = false) {
    status.textContent = text;
    status.classList.toggle("errorlist", bad);
  }

  function choose(items) {
    if (sending) return;
    if (!input.multiple) chosen.clear();
    for (const item of input.multiple ? items : items.slice(0, 1)) chosen.set(item.name, item);
    const names = [...new Set([...chosen.keys()].map((name) => name.split("/")[0]))];
    const count = chosen.size > 1 ? `${chosen.size.toLocaleString()} files, ` : "";
    say(chosen.size ? `${names.slice(0, 3).join(", ")}${names.length > 3 ? "…" : ""} (${count}${size(total())})` : "");
    clear.hidden = !chosen.size;
    ids.value = "";
    const slug = form.elements.slug;
    if (slug && !slug.value && names.length) {
      slug.value = names[0].replace(/\.\w+$/, "").toLowerCase().replace(/[^a-z0-9]+/g, "-").slice(0, 60).replace(/^-|-$/g, "");
    }
  }

  function show({ bytes, files, waiting }) {
    bar.value = bytes / (total() || 1);
    const count = chosen.size > 1 ? `, ${files.toLocaleString()} of ${chosen.size.toLocaleString()} files` : "";
    const trouble = waiting?.status ? waiting.message : "The connection is lost.";
    say(waiting ? `${trouble} Trying again; what has arrived is kept.` : `Sent ${size(bytes)} of ${size(total())}${count}`);
  }

  async function submit(event) {
    if (ids.value) return;
    event.preventDefault();
    event.stopPropagation();
    if (sending) return;
    if (!chosen.size) return say("Choose a file first.", true);
    [sending, bar.hidden, clear.hidden] = [true, false, true];
    event.submitter?.setAttribute("aria-busy", "true");
    try {
      const items = [...chosen.values()];
      ids.value = (await uploadAll(items, show)).map((upload) => upload.id).join(" ");
      forget(items);
      input.value = "";
      form.requestSubmit(event.submitter);
    } catch (error) {
      say(error.message, true);
      [bar.hidden, clear.hidden] = [true, false];
      event.submitter?.removeAttribute("aria-busy");
    }
    sending = false;
  }

  zone.classList.add("scripted");
  for (const each of zone.querySelectorAll("input[type=file]")) {
    each.addEventListener("change", (event) => {
      event.stopPropagation();
      choose(picked(each.files));
    });
  }
  clear.addEventListener("click", () => {
    chosen.clear();
    for (const each of [input, folderInput]) if (each) each.value = "";
    choose([]);
  });
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    choose(await dropped(event.dataTransfer));
  });
  form.addEventListener("submit", submit);
  if (input.files.length) choose(picked(input.files));
}

// Checksums need a secure context. Without one, the form posts its files whole.
if (crypto.subtle) for (const zone of document.querySelectorAll(".drop-zone")) setUp(zone);
