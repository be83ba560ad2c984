// A box in a table's head ticks all those of its form.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-tick-all]")) return;
  for (const box of target.form.querySelectorAll("tbody input[type=checkbox]")) box.checked = target.checked;
});
