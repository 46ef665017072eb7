// Rows come from a template and a custom element, which only a real DOM puts together.
customElements.define('sailing-time', class extends HTMLElement {
  connectedCallback() {
    const minute = 5 * Number(this.getAttribute('slot-number'));
    this.textContent = [Math.floor(minute / 60), minute % 60].map((part) => String(part).padStart(2, '0')).join(':');
  }
});

/** Each batch is a list of "slot|destination in HTML|class|more attributes". The last delay is also that of later batches. */
function showBoard(batches, ...delays) {
  const table = document.querySelector('#board');
  const button = document.querySelector('#more');
  const draw = () => {
    for (const sailing of batches.shift()) {
      const [slot, destination, kind = 'regular', attributes = ''] = sailing.split('|');
      const template = document.createElement('template');
      template.innerHTML = `<tr class="${kind}" ${attributes}><td><sailing-time slot-number="${slot}"></sailing-time></td><td>${destination}</td><td>Gate 2</td></tr>`;
      table.querySelector('tbody:last-of-type').append(template.content);
    }
    if (batches.length === 0) button?.remove();
    table.setAttribute('aria-busy', 'false');
  };
  const load = () => {
    table.setAttribute('aria-busy', 'true');
    const delay = delays.length > 1 ? delays.shift() : delays[0];
    if (delay) setTimeout(draw, delay);
    else draw();
  };
  button?.addEventListener('click', load);
  load();
}
