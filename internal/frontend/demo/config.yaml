backends:
  reader:
    type: scripted
    env:
      SCRIPT: say The price of tea has no currency, and the README does not name one.
  first:
    type: scripted
    env:
      SCRIPT: |
        todo Add the currency to prices.txt | Note it in the README
        write prices.txt tea 3 EUR \ncoffee 4 EUR
        todo +Add the currency to prices.txt | Note it in the README
        run git diff --check
        say The prices are in euros now, but I left a space at the end of a line.
        limit 5h
  second:
    type: scripted
    env:
      SCRIPT: |
        write prices.txt tea 3 EUR\ncoffee 4 EUR
        write README.md # Shop\n\nAll prices are in euros.
        todo +Add the currency to prices.txt | +Note it in the README
        say I removed the stray space and added the note to the README.
  reviewer:
    type: scripted
    env:
      SCRIPT: |
        say Both prices are in euros, no amount has changed, and the README says so.
        if sign.txt tea say The sign has the stock and the hours.\nVERDICT: approve
  stock:
    type: scripted
    env:
      SCRIPT: |
        write stock.txt tea and coffee
        say Listed what the shop sells.
  hours:
    type: scripted
    env:
      SCRIPT: |
        write hours.txt from 8 to 18
        say Listed when the shop is open.
  sign:
    type: scripted
    env:
      SCRIPT: |
        write sign.txt tea and coffee\nfrom 8 to 18
        say Made a sign for the door.
