// Every page works without this script. It keeps a page up to date, sends forms without leaving it, and lets a tap on a
// line of a diff begin a comment.
'use strict';

const main = document.getElementById('main');
const headers = {'Veglia-Script': '1'};

// A button that an update has brought into view, or has put in the place of another control, ignores presses for this
// many milliseconds, since a finger that lands on it was aimed at something else.
const SETTLE = 800;
const settleTimers = new WeakMap();

// A refresh gives up after this many milliseconds, since later ones wait for it.
const PATIENCE = 30000;

let noticeTimer;
function tell(text, isFailure) {
  const notice = document.getElementById('notice');
  notice.textContent = text;
  notice.classList.toggle('failure', Boolean(isFailure));
  clearTimeout(noticeTimer);
  if (!isFailure) noticeTimer = setTimeout(tell, 6000, '', true);
}

function setOffline(isOffline) {
  document.getElementById('offline').textContent = isOffline ? document.body.dataset.offline : '';
}

// A refusal that comes before the login is looked at is plain text. Any other answer that is not JSON is a proxy's.
async function answerOf(response) {
  const type = response.headers.get('Content-Type') ?? '';
  if (type.includes('json')) return response.json();
  if (type.includes('text/plain') && response.status < 500) return {notice: await response.text()};
  throw new Error(`status ${response.status}`);
}

// Updating the page

function isEdited(field) {
  if (field.type === 'checkbox' || field.type === 'radio') return field.checked !== field.defaultChecked;
  return field.value !== field.defaultValue;
}

function holdsTyping(node) {
  return node.nodeType === Node.ELEMENT_NODE &&
    [...node.querySelectorAll('textarea, input:not([type=hidden], [type=radio], [type=checkbox])')].some(isEdited);
}

// Two nodes stand for the same thing if they have the same key.
function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return '';
  return [node.tagName, node.id || node.dataset.key || node.classList[0], node.getAttribute('action')].join(' ');
}

// morph makes a node like another. It keeps the nodes that stay, and with them the focus, what is typed and what is
// unfolded.
function morph(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  if (wanted.hasAttribute('data-keep') || node.matches('textarea, input') && isEdited(node)) return;
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === 'open' || name.match(/^aria-(disabled|busy)$/) || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  if (wanted.hasAttribute('data-append')) appendChildren(node, wanted);
  else morphChildren(node, wanted);
}

function appendChildren(list, wanted) {
  for (const item of [...wanted.children]) {
    const known = document.getElementById(item.id);
    if (known) morph(known, item);
    else list.append(item);
  }
}

function morphChildren(parent, wanted) {
  const unused = new Map();
  for (const child of parent.childNodes) {
    const key = keyOf(child);
    if (!unused.has(key)) unused.set(key, []);
    unused.get(key).push(child);
  }
  const pairs = [...wanted.childNodes].map(child => [unused.get(keyOf(child))?.shift(), child]);
  const kept = new Set();
  for (const child of [...unused.values()].flat()) {
    if (holdsTyping(child)) kept.add(child);
    else child.remove();
  }
  for (const child of kept) {
    if (!child.matches('.draft')) child.dataset.gone = document.body.dataset.over;
  }
  let place = parent.firstChild;
  for (const [old, child] of pairs) {
    while (kept.has(place)) place = place.nextSibling;
    if (old && old === place) place = place.nextSibling;
    else if (old?.contains(document.activeElement)) place = old.nextSibling;
    else parent.insertBefore(old ?? child, place);
    if (old) morph(old, child);
  }
}

// placesOfControls has those that are in view.
function placesOfControls() {
  return [...main.querySelectorAll('button, a, summary, label, input')]
    .filter(control => control.checkVisibility?.() ?? true)
    .map(control => [control, control.getBoundingClientRect()])
    .filter(([, place]) => place.bottom > 0 && place.top < innerHeight);
}

function holdMovedButtons(before) {
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  for (const [button, place] of placesOfControls()) {
    if (!button.matches('button')) continue;
    const wasInView = before.some(([other]) => other === button);
    if (wasInView && !before.some(([other, was]) => other !== button && overlap(was, place))) continue;
    button.ariaDisabled = 'true';
    clearTimeout(settleTimers.get(button));
    settleTimers.set(button, setTimeout(() => button.removeAttribute('aria-disabled'), SETTLE));
  }
}

function show(page) {
  const before = placesOfControls();
  const hadFocus = main.contains(document.activeElement);
  const root = document.documentElement;
  const followsEnd = document.getElementById('entries') && root.scrollTop > 0 &&
    root.scrollHeight - root.scrollTop - root.clientHeight < 60;
  document.title = page.title;
  morph(main, page.getElementById('main'));
  if (followsEnd) root.scrollTop = root.scrollHeight;
  if (hadFocus && !main.contains(document.activeElement)) main.focus({preventScroll: true});
  holdMovedButtons(before);
}

// One refresh is under way at a time, and at most one more waits.
let refreshing = Promise.resolve();
let isWaiting = false;
function refresh(isWhole) {
  if (!main.dataset.refresh || isWaiting && !isWhole) return refreshing;
  isWaiting = true;
  refreshing = refreshing.then(async () => {
    isWaiting = false;
    const address = new URL(main.dataset.refresh, location);
    if (isWhole) address.searchParams.set('whole', '1');
    else address.searchParams.delete('whole');
    const response = await fetch(address, {headers, signal: AbortSignal.timeout?.(PATIENCE)});
    if (response.status === 401 && !holdsTyping(main)) return location.reload();
    if (!response.ok) return tell((await answerOf(response)).notice, true);
    show(new DOMParser().parseFromString(await response.text(), 'text/html'));
    if (main.querySelector('[data-more]')) refresh();
  }).then(() => setOffline(false), () => setOffline(true));
  return refreshing;
}

// Only a page that can be seen listens, since a browser makes few connections to one host.
let stream;
let retryTimer;
function listen() {
  stream?.close();
  clearTimeout(retryTimer);
  if (document.hidden || !main.dataset.events) return;
  stream = new EventSource(main.dataset.events);
  stream.onmessage = () => refresh();
  stream.onerror = () => {
    stream.close();
    retryTimer = setTimeout(() => refresh().then(listen), 2000);
  };
}

// Forms

// A form that leads to another page stays busy, so that a second tap cannot send it again while that page loads.
async function send(form) {
  form.setAttribute('aria-busy', 'true');
  const fields = () => new URLSearchParams(new FormData(form));
  try {
    const body = fields();
    const response = await fetch(form.action, {method: 'POST', headers, body});
    const answer = await answerOf(response);
    if (answer.next) return location.assign(answer.next);
    tell(answer.notice, !response.ok);
    const isWhole = Boolean(form.closest('[data-whole]'));
    // What was typed while the form was on its way has not been sent.
    if (response.ok && String(fields()) === String(body)) form.reset();
    await refresh(isWhole);
  } catch {
    tell(document.body.dataset.unanswered, true);
  }
  form.removeAttribute('aria-busy');
}

// The browser's Back button can bring a page back as it was left.
addEventListener('pageshow', event => {
  if (event.persisted) main.querySelectorAll('[aria-busy]').forEach(form => form.removeAttribute('aria-busy'));
});

main.addEventListener('submit', event => {
  const form = event.target;
  if (form.method !== 'post' || !form.elements.token) return;
  event.preventDefault();
  if (event.submitter?.ariaDisabled) {
    tell(document.body.dataset.moved);
  } else if (!form.ariaBusy) {
    send(form);
  }
});

main.addEventListener('reset', event => {
  event.target.closest('.draft')?.remove();
  const fold = event.target.closest('details.asks, details.commenting');
  if (fold?.contains(document.activeElement)) fold.querySelector('summary').focus({preventScroll: true});
  fold?.removeAttribute('open');
});

// Comments

main.addEventListener('click', event => {
  const row = event.target.closest('.takes-comments tr[data-line]');
  const original = row?.closest('.patch').querySelector('.commenting form');
  if (!original || !getSelection().isCollapsed) return;
  for (const draft of main.querySelectorAll('.draft')) {
    if (!draft.querySelector('textarea').value) draft.remove();
  }
  if (!row.nextElementSibling?.matches('.draft')) {
    const form = original.cloneNode(true);
    form.removeAttribute('aria-busy');
    form.querySelectorAll('button').forEach(button => button.removeAttribute('aria-disabled'));
    form.reset();
    form.elements.line.value = (row.matches('.removed') ? '-' : '') + row.dataset.line;
    const draft = row.parentNode.insertRow(row.sectionRowIndex + 1);
    draft.className = 'draft';
    Object.assign(draft.insertCell(), {colSpan: 2}).append(form);
  }
  row.nextElementSibling.querySelector('textarea').focus();
});

document.getElementById('notice').addEventListener('click', () => tell('', true));
document.addEventListener('keydown', event => event.key === 'Escape' && tell('', true));
document.addEventListener('visibilitychange', listen);
const todaysColumn = document.querySelector('.matrix [aria-current]');
todaysColumn?.closest('[role=region]').scrollTo(todaysColumn.offsetLeft - innerWidth * 0.7, 0);
tell(document.getElementById('notice').textContent);
listen();
