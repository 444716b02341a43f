// Uses the report's page as a triager would, in a real browser. tests/it/page.rs makes the report and starts this.
"use strict";

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [executablePath, folder] = process.argv.slice(2);
const onDisk = pathToFileURL(path.join(folder, "index.html")).href;

// As common static servers do, it names no encoding.
const server = http.createServer((request, reply) => {
  const file = path.join(folder, decodeURIComponent(request.url));
  if (!fs.existsSync(file)) return reply.writeHead(404).end();
  reply.writeHead(200, { "content-type": file.endsWith(".html") ? "text/html" : "text/plain" }).end(fs.readFileSync(file));
});

const steps = {
  async "it opens on the crash, and counts decisions"(page) {
    await page.goto(onDisk);
    assert.match(await page.innerText("#faults details"), /crashes with ZeroDivisionError[^]*crasher/);
    assert.match(await page.innerText("#faults"), /Left out: 1 fault/);
    assert.doesNotMatch(await page.innerText("#faults"), /excused/);
    assert.match(await page.innerText(".tile.degraded"), /^0/);
  },

  async "a case shows its inputs, and its command works when pasted"(page) {
    await page.goto(onDisk);
    await page.click("#faults a:text('crasher')");
    const shown = await page.innerText("main");
    for (const part of ["typed on stdin", "one,two", "with the same output as run 1"]) assert.ok(shown.includes(part), part);
    await page.click("details[open] button:text('Copy')");
    await page.waitForSelector("button:text('Copied')");
    const command = await page.evaluate(() => navigator.clipboard.readText());
    assert.match(command, /--pass-env COLOUR/);
    assert.throws(() => execSync(command, { cwd: "/", stdio: "pipe" }), (error) => error.status === 1 && /ZeroDivisionError/.test(error.stderr));
  },

  async "an unverified skill says what would get it checked"(page) {
    await page.goto(onDisk);
    await page.click(".tile.unverified");
    await page.click("#skills tbody a:text('needy')");
    assert.match(await page.innerText("#remedies"), /add a case to health.toml/);
  },

  async "search, filters and order are in the address, and Back restores the view"(page) {
    await page.goto(onDisk);
    await page.fill("input[type=search]", "marmalade");
    assert.equal(await page.locator("#skills tbody tr").count(), 1);
    await page.fill("input[type=search]", "missing-file");
    assert.equal(await page.innerText("#skills tbody a"), "excused");
    await page.fill("input[type=search]", "plain");
    await page.selectOption("select[name=verdict]", "healthy");
    await page.click("#sort-skill");
    await page.click("#sort-skill");
    assert.match(page.url(), /#\/\?search=plain&verdict=healthy&sort=-skill$/);
    assert.match(await page.innerText("#skills .more"), /Showing 150 of 200/);
    await page.click("#skills .more button");
    const link = page.locator("#skills a:text('plain-010')");
    await link.scrollIntoViewIfNeeded();
    const scroll = await page.evaluate(() => scrollY);
    await link.click();
    await page.waitForSelector("h1:text('plain-010')");
    await page.goBack();
    await page.waitForSelector("#skills");
    assert.equal(await page.inputValue("input[type=search]"), "plain");
    assert.equal(await page.innerText("#skills tbody a"), "plain-199");
    assert.ok(scroll > 3000 && Math.abs((await page.evaluate(() => scrollY)) - scroll) < 5);
    assert.equal(await page.evaluate(() => document.activeElement.textContent), "plain-010");
  },

  async "it works by keyboard"(page) {
    await page.goto(onDisk);
    for (let presses = 0; (await page.evaluate(() => document.activeElement.textContent)) !== "crasher"; presses++) {
      assert.ok(presses < 15);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
    await page.waitForSelector(".chosen:focus");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.waitForSelector(".chosen:not([open])");
  },

  async "it fits a phone"(page) {
    await page.setViewportSize({ width: 360, height: 700 });
    for (const address of ["", "skill/crasher", "skill/needy", "changes", "self-check"]) {
      await page.goto("about:blank");
      await page.goto(`${onDisk}#/${address}`);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 360), address);
    }
  },

  async "an improvement is not shown as a regression"(page) {
    await page.goto(`${onDisk}#/changes`);
    assert.match(await page.innerText("section:has(h2:text('Better than before'))"), /mended/);
    assert.doesNotMatch(await page.innerText("section:has(h2:text('Worse than before'))"), /mended/);
  },

  async "a Chinese log reads right over HTTP"(page) {
    await page.goto(`http://127.0.0.1:${server.address().port}/index.html#/skill/crasher`);
    await page.click("p:has-text('Output on stdout') a");
    await page.waitForSelector("pre.whole:text('正在统计')");
  },
};

server.listen(0, "127.0.0.1", async () => {
  const browser = await chromium.launch({ executablePath });
  for (const [name, step] of Object.entries(steps)) {
    const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
    const fail = (error) => {
      console.error(`${name}: ${error.stack}`);
      process.exitCode = 1;
    };
    page.on("pageerror", fail);
    await step(page).catch(fail);
    await page.close();
  }
  await browser.close();
  server.close();
});
