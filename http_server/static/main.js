const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const status = /** @type {HTMLElement} */ (document.querySelector("[role=status]"));
const list = /** @type {HTMLElement} */ (document.querySelector("ol"));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const data = new FormData(form);
  const filter = ["city", "gender", "degree"]
    .filter((name) => data.get(name))
    .map((name) => `${name} = '${String(data.get(name)).replaceAll("'", "''")}'`)
    .join(" and ");
  const params = new URLSearchParams({ q: String(data.get("q")), filter, limit: "100" });
  const reply = await fetch(`/v1/collections/users/search?${params}`)
    .then((response) => response.json())
    .catch((error) => ({ error }));
  /** @type {{record: {uid: number, keywords: string[], gender: string, degree: string, city: string}}[]} */
  const hits = reply.hits ?? [];
  status.textContent = reply.error?.message ?? `共 ${reply.total} 人，显示前 ${hits.length} 人`;
  list.replaceChildren(...hits.map(({ record }) => Object.assign(document.createElement("li"), {
    textContent: [record.uid, record.city, record.degree, record.gender, record.keywords.join("、")].join(" · "),
  })));
});
