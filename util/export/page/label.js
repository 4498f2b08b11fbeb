
// A name without what lies inside more than `kept` pairs of brackets, as in util/base/shorten.c.
function fold(name, kept) {
  let depth = 0, folded = "";
  for (const [token] of name.matchAll(/operator(?:\(\)|[<>=-]*)|->|<>|\(\)|./gs)) {
    if (depth && (token === ">" || token === ")")) depth--;
    if (depth <= kept) folded += token;
    if ((token === "<" || token === "(") && depth++ === kept) folded += "…";
  }
  return folded;
}

// To fit in `room` characters, a name loses its arguments, then its scopes, and then its end.
function label(name, room) {
  let text = name;
  for (let kept = 2; kept >= 0 && text.length > room; kept--) text = fold(name, kept);
  while (text.length > room && text.includes("::")) text = text.slice(text.indexOf("::") + 2);
  return text.length > room ? `${text.slice(0, room - 1)}…` : text;
}
