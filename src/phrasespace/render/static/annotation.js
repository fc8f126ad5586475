// Keys and live figures. Every page also works as a plain form.
const form = document.getElementById("question");
const live = document.getElementById("live");
const REFRESH_MILLISECONDS = 5000;

function answerByKeys() {
  const radios = [...form.querySelectorAll("[type=radio]")];
  const parts = [...form.querySelectorAll("[data-part]")];
  const button = form.querySelector("button");
  let active = 0;

  function moveOn(from) {
    const open = parts.findIndex((_, part) => !form.querySelector(`[name="${part}"]:checked`));
    active = open >= 0 ? open : (from + 1) % parts.length;
    parts.forEach((each, part) => each.classList.toggle("active", part === active));
  }

  form.addEventListener("change", ({ target }) => {
    if (target.type !== "radio") return;
    // One item cannot be both the best and the worst.
    for (const other of target.closest("tr")?.querySelectorAll("input") ?? []) {
      other.checked = other === target;
    }
    moveOn(Number(target.name));
  });

  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=radio])");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    const chosen = radios.find((each) => each.name == active && each.dataset.key === event.key);
    if (chosen) {
      chosen.checked = true;
      chosen.dispatchEvent(new Event("change", { bubbles: true }));
    } else if (event.key === "Escape") {
      radios.forEach((each) => (each.checked = false));
      moveOn(-1);
    } else if (event.key === "Enter" && !event.target.matches("a, summary, button")) {
      event.preventDefault();
      form.requestSubmit();
    }
  });

  // If the server is away, the answer stays on the page and can be sent again.
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.disabled) return;
    button.disabled = true;
    const body = new URLSearchParams(new FormData(form));
    const reply = await fetch(form.action, { method: "POST", body }).catch(() => null);
    if (reply?.ok) return location.replace(reply.url);
    if (reply?.status < 500) return form.submit();
    document.getElementById("unsent").hidden = button.disabled = false;
  });

  moveOn(-1);
}

async function refresh() {
  const began = performance.now();
  if (!document.hidden && getSelection().isCollapsed) {
    const reply = await fetch(location.href).catch(() => null);
    if (reply?.ok) {
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const fresh = page.getElementById("live");
      if (fresh.innerHTML !== live.innerHTML) live.replaceChildren(...fresh.childNodes);
    }
  }
  // A large study is asked less often, so that annotators are not kept waiting.
  setTimeout(refresh, Math.max(REFRESH_MILLISECONDS, 20 * (performance.now() - began)));
}

if (form) answerByKeys();
if (live) setTimeout(refresh, REFRESH_MILLISECONDS);
