const piers = ['North Pier', 'Gull Island', 'Old Harbour'];
const pages = [[[425, 1], [470, 0, 'cancelled'], [510, 2]], [[615, 0]]];
const board = document.getElementById('board');
const more = document.getElementById('more');

function loadPage() {
  board.setAttribute('aria-busy', 'true');
  setTimeout(() => {
    for (const [minute, pier, state = ''] of pages.shift()) {
      const row = board.tBodies[0].insertRow();
      row.className = state;
      row.insertCell().textContent = new Date(minute * 60000).toISOString().slice(11, 16);
      row.insertCell().textContent = piers[pier];
    }
    if (pages.length === 0) more.remove();
    board.setAttribute('aria-busy', 'false');
  }, 400);
}

more.addEventListener('click', loadPage);
loadPage();
