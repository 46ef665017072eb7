export class SheetError extends Error {
  constructor(code, message) {
    super(message);
    this.name = 'SheetError';
    this.code = code;
  }
}

/** An error as a cell's value, such as #DIV/0!. It is thrown while a formula is evaluated. */
export class CellError {
  constructor(error) {
    this.error = error;
  }
}
