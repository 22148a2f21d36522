import type { Page } from "puppeteer-core";

/** How many pixels on the screen are close to a colour. */
export async function pixelsOf(page: Page, colour: number[]): Promise<number> {
  const png = await page.screenshot({ encoding: "base64" });
  const count = async (encoded: string, wanted: number[]): Promise<number> => {
    const picture = await createImageBitmap(new Blob([Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0))]));
    const context = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
    context?.drawImage(picture, 0, 0);
    const pixels = context?.getImageData(0, 0, picture.width, picture.height).data ?? [];
    let found = 0;
    for (let at = 0; at < pixels.length; at += 4) {
      if (wanted.every((part, channel) => Math.abs((pixels[at + channel] ?? NaN) - part) < 20)) found += 1;
    }
    return found;
  };
  return page.evaluate(count, png, colour);
}
