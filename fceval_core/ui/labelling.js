(() => {
  if (window.fcevalGuardsReviews) return;
  window.fcevalGuardsReviews = true;
  const isReviewing = () => document.querySelector(".st-key-labelling, .st-key-undo");

  // The first click or key may have opened the next case, which a second would label unseen.
  addEventListener("click", event => {
    const isAction = event.target.closest?.(":is(.st-key-labelling, .st-key-undo, [role=dialog]) .stButton");
    if (event.detail > 1 && isAction && isReviewing()) event.stopImmediatePropagation();
  }, true);
  addEventListener("keydown", event => {
    const isTyping = event.target.matches?.("input, textarea");
    if (event.repeat && /^[123u]$/i.test(event.key) && !isTyping && isReviewing()) event.stopImmediatePropagation();
  }, true);

  // A note is sent when its box loses the focus.
  addEventListener("beforeunload", () => document.querySelector(".st-key-labelling input:focus")?.blur());
})();
