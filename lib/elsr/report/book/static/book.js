// Downloads that work from disk, and tables that fit a narrow screen.

// Called by a script in _downloads, since a page on disk may load a script but not read a file.
function saveFile([name, text]) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
}

for (const link of document.querySelectorAll("article a[download]")) {
  link.addEventListener("click", event => {
    event.preventDefault();
    const script = document.createElement("script");
    script.src = `_downloads/${link.getAttribute("href")}.js`;
    document.head.append(script);
  });
}

// Give each cell a copy of its column's heading, to be shown when the rows are stacked.
function labelCells(table) {
  const columns = [];
  for (const row of table.tHead?.rows ?? []) {
    let column = 0;
    for (const cell of row.cells) {
      for (let spanned = 0; spanned < cell.colSpan; spanned++) {
        (columns[column++] ??= []).push(...(cell.textContent.trim() ? [cell] : []));
      }
    }
  }
  for (const row of table.tBodies[0]?.rows ?? []) {
    // A row lacks its first cells where those of an earlier row span it.
    const missing = columns.length - row.cells.length;
    [...row.cells].forEach((cell, place) => {
      if (!cell.textContent.trim()) return;
      const label = document.createElement("span");
      label.className = "column";
      for (const heading of columns[missing + place] ?? []) {
        label.append(...heading.cloneNode(true).childNodes, " ");
      }
      cell.prepend(label);
    });
  }
}

// A table that is wider than the page shows each row as a card.
function fit(table) {
  table.classList.remove("stacked");
  if (table.offsetWidth <= table.parentElement.clientWidth + 1) return;
  if (!table.querySelector(".column")) labelCells(table);
  table.classList.add("stacked");
}

const fitTables = () => document.querySelectorAll("article table").forEach(fit);
fitTables();
addEventListener("load", fitTables);
addEventListener("resize", fitTables);
document.addEventListener("toggle", fitTables, true);
