const toolbox = require('./toolbox.js');

console.log(toolbox.toBase64('hello'));
console.log(toolbox.route('https://example.com/docs?page=2'));
