// Matches and highlights search terms, ignoring case, accents and the style of quotation marks.

function normaliseText(text) {
  return text
    .replace(/[‘’ʼ´`]/g, "'")
    .replace(/[“”„]/g, '"')
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replaceAll("ς", "σ");
}

function getSearchTerms() {
  return normaliseText(route.search ?? "")
    .split(/\s+/)
    .filter(Boolean);
}

/** Returns whether each term is in the text, a name or the title of a sentence, item or wait. */
function matchesTerms(record, terms) {
  const { message } = record;
  record.searchText ??= normaliseText(
    record.kind
      ? `${record.text} ${record.assignee ?? ""} ${record.outcome?.text ?? ""}`
      : record.text,
  );
  message.searchText ??= normaliseText(`${message.author} ${message.conversation.title}`);
  return terms.every(
    (term) => record.searchText.includes(term) || message.searchText.includes(term),
  );
}

/** Returns `text` as strings and <mark> elements. */
function highlightTerms(text) {
  const terms = getSearchTerms();
  const normalised = terms.length ? normaliseText(text) : "";
  if (!terms.some((term) => normalised.includes(term))) return [text];

  // Normalising changes lengths, so each normalised code unit records its source character.
  const characters = [...text];
  const fragments = characters.map(normaliseText);
  const sourceIndices = fragments.flatMap((fragment, index) => Array(fragment.length).fill(index));
  const haystack = fragments.join("");
  const isMatch = characters.map(() => false);
  for (const term of terms) {
    let start = haystack.indexOf(term);
    for (; start >= 0; start = haystack.indexOf(term, start + term.length))
      isMatch.fill(true, sourceIndices[start], sourceIndices[start + term.length]);
  }
  const nodes = [];
  for (let start = 0, end = 1; start < characters.length; end++) {
    if (end < characters.length && isMatch[end] === isMatch[start]) continue;
    const run = characters.slice(start, end).join("");
    nodes.push(isMatch[start] ? createElement("mark", "", run) : run);
    start = end;
  }
  return nodes;
}
