// To an agent, this is a stdio MCP server. It joins its standard streams to the real one, which the relay runs.
import { connect } from 'node:net';

const socket = connect(process.argv[2] ?? '');
process.stdin.pipe(socket).pipe(process.stdout);
socket.on('close', () => process.stdout.write('', () => process.exit(0)));
