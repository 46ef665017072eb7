// The little markup that product texts may have: paragraphs, lists and *stress*.

const ESCAPES = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function inline(text) {
  return text.replace(/[&<>"]/g, (character) => ESCAPES[character]).replace(/\*([^*]+)\*/g, '<em>$1</em>');
}

function block(text) {
  const lines = text.split('\n');
  if (!lines.every((line) => line.startsWith('- '))) return `<p>${inline(lines.join(' '))}</p>`;
  return `<ul>${lines.map((line) => `<li>${inline(line.slice(2))}</li>`).join('')}</ul>`;
}

export function toHtml(text) {
  return text
    .split(/\n{2,}/)
    .map((part) => part.trim())
    .filter(Boolean)
    .map(block)
    .join('');
}
