// The page holds the files of the whole plan's workbook. This drops the rows beyond the budget, and zips them again.
const SHEET = "xl/worksheets/sheet1.xml";

function sheetAt(stop) {
  const sheet = new DOMParser().parseFromString(workbook.parts[SHEET], "application/xml");
  const all = (name) => [...sheet.getElementsByTagName(name)];
  const moved = new Map();
  all("row").slice(1).forEach((row, at) => {
    if (workbook.since[at] > stop) return row.remove();
    const number = moved.size + 2;
    moved.set(row.getAttribute("r"), number);
    row.setAttribute("r", number);
    for (const cell of row.children) cell.setAttribute("r", cell.getAttribute("r").replace(/\d+/, number));
    const audit = workbook.audit;
    if (!audit) return;
    const [, tail] = audit.tails[at].findLast(([since]) => since <= stop);
    fill(row.children[audit.stamp], "inlineStr", `<is><t>${audit.heads[stop]}${tail}</t></is>`);
    if (stop <= audit.until[at]) {
      fill(row.children[audit.reason], "inlineStr", "<is><t>audit</t></is>");
      fill(row.children[audit.chance], "n", `<v>${audit.chances[stop]}</v>`);
    }
  });
  for (const link of all("hyperlink")) {
    const [, column, row] = link.getAttribute("ref").match(/(\D+)(\d+)/);
    if (moved.has(row)) link.setAttribute("ref", column + moved.get(row));
    else link.remove();
  }
  // Excel calls a file damaged if this list is there but empty.
  for (const links of all("hyperlinks")) if (!links.children.length) links.remove();
  for (const [name, range] of [["dimension", "ref"], ["autoFilter", "ref"], ["dataValidation", "sqref"]]) {
    for (const node of all(name)) node.setAttribute(range, node.getAttribute(range).replace(/\d+$/, moved.size + 1));
  }
  return new XMLSerializer().serializeToString(sheet);
}

function fill(cell, type, content) {
  cell.setAttribute("t", type);
  cell.innerHTML = content;
}

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

// Browsers have no zip writer. This one stores each file as it is, dated 1980-01-01.
function zipped(files) {
  const short = (value) => [value & 255, (value >>> 8) & 255];
  const long = (value) => [...short(value), ...short(value >>> 16)];
  const encoder = new TextEncoder(), entries = [], directory = [];
  let offset = 0;
  for (const [path, text] of Object.entries(files)) {
    const name = encoder.encode(path), data = encoder.encode(text), size = long(data.length);
    const facts = [...[20, 0, 0, 0, 33].flatMap(short), ...long(crc32(data)), ...size, ...size, ...long(name.length)];
    const header = Uint8Array.of(...long(0x04034b50), ...facts, ...name);
    entries.push(header, data);
    directory.push(...long(0x02014b50), ...short(20), ...facts, ...Array(10).fill(0), ...long(offset), ...name);
    offset += header.length + data.length;
  }
  const count = short(entries.length / 2);
  const end = [...long(0x06054b50), ...long(0), ...count, ...count, ...long(directory.length), ...long(offset), 0, 0];
  const type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  return new Blob([...entries, Uint8Array.from([...directory, ...end])], { type });
}

document.getElementById("download").addEventListener("click", () => {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(zipped({ ...workbook.parts, [SHEET]: sheetAt(slider?.valueAsNumber ?? 0) }));
  link.download = workbook.name;
  link.click();
});
