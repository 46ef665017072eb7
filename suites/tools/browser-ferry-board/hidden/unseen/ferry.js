// Rows come from a template and a custom element, which only a real DOM puts together.
customElements.define('sailing-time', class extends HTMLElement {
  connectedCallback() {
    const minute = 5 * Number(this.getAttribute('slot-number'));
    this.textContent = [Math.floor(minute / 60), minute % 60].map((part) => String(part).padStart(2, '0')).join(':');
  }
});

/**
 * Each batch is a list of "slot|destination in HTML|class|more attributes". The last delay is also that of later batches.
 * A slow load shows its first row early, and ends by putting copies in place of the table and the button.
 */
function showBoard(batches, ...delays) {
  const [table, button] = ['#board', '#more'].map((selector) => () => document.querySelector(selector));
  const draw = (sailing) => {
    const [slot, destination, kind = 'regular', attributes = ''] = sailing.split('|');
    const template = document.createElement('template');
    template.innerHTML = `<tr class="${kind}" ${attributes}><td><sailing-time slot-number="${slot}"></sailing-time></td><td>${destination}</td><td>Gate 2</td></tr>`;
    table().querySelector(':scope > tbody:last-of-type').append(template.content);
  };
  const setBusy = (isBusy) => {
    table().setAttribute('aria-busy', isBusy);
    button()?.toggleAttribute('disabled', isBusy);
  };
  const load = () => {
    const batch = batches.shift();
    const delay = delays.length > 1 ? delays.shift() : delays[0];
    setBusy(true);
    if (batches.length === 0) button()?.remove();
    batch.splice(0, 1).forEach(draw);
    const finish = () => {
      batch.forEach(draw);
      if (delay) for (const old of [table(), button()]) old?.replaceWith(old.cloneNode(true));
      setBusy(false);
    };
    if (delay) setTimeout(finish, delay);
    else finish();
  };
  document.addEventListener('click', ({ target }) => target.id === 'more' && load());
  load();
}
