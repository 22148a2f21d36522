/** A stranger's text, with U+FFFD for each character that could drive a terminal, break a line or reorder it. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, "\ufffd");
}
