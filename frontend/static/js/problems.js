// The one way to show what is wrong with a form: beside its field. `parts/problem.html` looks the same.
let count = 0;

export function showProblem(field, textContent) {
  const problem = Object.assign(document.createElement("output"), { className: "problem", id: `problem-${(count += 1)}`, role: "alert", textContent });
  const home = field.closest("label") ?? field.parentElement;
  home.querySelector(".problem")?.remove();
  home.append(problem);
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-describedby", problem.id);
  field.form.querySelector("[aria-invalid]").focus();
}

export function clearProblems(within) {
  within.querySelectorAll("output.problem").forEach((problem) => problem.remove());
  within.querySelectorAll("[aria-invalid]").forEach((field) => ["aria-invalid", "aria-describedby"].forEach((name) => field.removeAttribute(name)));
}

// In place of the browser's own bubble.
document.addEventListener("invalid", (event) => {
  event.preventDefault();
  const { validity, validationMessage } = event.target;
  showProblem(event.target, validity.valueMissing ? "This cannot be left empty." : validationMessage);
}, true);
document.addEventListener("input", ({ target }) => target.closest("label") && clearProblems(target.closest("label")));
