(() => {
  if (window.fcevalGuardsReviews) return;
  window.fcevalGuardsReviews = true;
  const isReviewing = () => document.querySelector(".st-key-labelling, .st-key-queue, .st-key-undo");

  // The first click or key may have opened the next case, which a second would label unseen.
  addEventListener("click", event => {
    const isAction = event.target.closest?.(":is(.st-key-labelling, .st-key-queue, .st-key-undo, [role=dialog]) .stButton");
    if (event.detail > 1 && isAction && isReviewing()) event.stopImmediatePropagation();
  }, true);
  addEventListener("keydown", event => {
    const isTyping = event.target.matches?.("input, textarea");
    if (event.repeat && /^[123u]$/i.test(event.key) && !isTyping && isReviewing()) event.stopImmediatePropagation();
  }, true);

  // A note is sent on Enter, or when its box loses the focus. The page may be gone before then, so ask before leaving.
  let unsentNote = null;
  addEventListener("input", event => { unsentNote = event.target.closest(".st-key-labelling input"); }, true);
  addEventListener("focusout", () => { unsentNote = null; }, true);
  addEventListener("keydown", event => { if (event.key === "Enter") unsentNote = null; }, true);
  addEventListener("beforeunload", event => {
    if (!unsentNote?.isConnected) return;
    unsentNote.blur();
    event.preventDefault();
  });
})();
