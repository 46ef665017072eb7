// `evalfarm-check`, in a shell's container. The reply is the exit code, and then the text to print.
let reply = '';
require('node:net')
  .connect(Number(process.argv[2]), '127.0.0.1')
  .setEncoding('utf8')
  .on('data', (text) => {
    reply += text;
  })
  .on('error', () => {})
  .on('close', () => {
    process.exitCode = Number(reply[0] ?? 2);
    process[process.exitCode === 2 ? 'stderr' : 'stdout'].write(reply.slice(1) || 'error: evalfarm did not answer\n');
  });
