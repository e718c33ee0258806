#!/bin/sh
# Makes the binary files here from their sources. Needs LibreOffice, Chromium and the Noto CJK fonts.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
office() { soffice "-env:UserInstallation=file://$work/office" --headless --convert-to "$@" >/dev/null; }
browser() { chromium --headless --no-sandbox --disable-background-networking "--user-data-dir=$work/browser" --no-pdf-header-footer "$@" 2>/dev/null; }

office 'pdf:writer_pdf_Export:{"EncryptFile":{"type":"boolean","value":"true"},"DocumentOpenPassword":{"type":"string","value":"secret"}}' writer.fodt
mv writer.pdf encrypted.pdf
office pdf writer.fodt
office docx writer.fodt
office xlsx calc.fods
office pptx impress.fodp
browser --print-to-pdf=chromium.pdf chromium.html
browser --print-to-pdf=table.pdf table.html

browser "--screenshot=$work/page.png" --window-size=300,200 chromium.html
echo '<img src="page.png">' >"$work/scan.html"
browser --print-to-pdf=scan.pdf "$work/scan.html"
echo '<p style="break-after: page">Cover</p><img src="page.png">' >"$work/half-scan.html"
browser --print-to-pdf=half-scan.pdf "$work/half-scan.html"
