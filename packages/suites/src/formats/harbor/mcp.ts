import { type McpServerSpec, parseInput, shellQuote } from '@evalfarm/shared';
import * as z from 'zod';
import { httpHeaders, mcpServerName, mcpUrl } from '../../schema.ts';
import { missingVariable, type Variables } from '../../variables.ts';

export const mcpServer = z
  .strictObject({
    name: mcpServerName,
    transport: z.enum(['stdio', 'sse', 'streamable-http', 'http']).default('sse'),
    command: z.string().optional(),
    args: z.array(z.string()).default([]),
    url: mcpUrl.optional(),
    headers: httpHeaders,
  })
  .refine(({ transport, command }) => transport !== 'stdio' || command, {
    path: ['command'],
    error: 'is required for stdio',
  })
  .refine(({ transport, url }) => transport === 'stdio' || url, {
    path: ['url'],
    error: 'is required, unless transport is "stdio"',
  });

/** Of several servers with one name, the last counts. */
export function mcpServersOf(
  written: z.infer<typeof mcpServer>[],
  variables: Variables,
  file: string,
): McpServerSpec[] {
  return [...new Map(written.map((server) => [server.name, server])).values()].map(
    ({ name, transport, command = '', args, url = '', headers }) => {
      if (transport === 'stdio') return { name, env: {}, command: [command, ...args].map(shellQuote).join(' ') };
      const place = `${file}: the headers of the MCP server ${name}`;
      const filled = Object.entries(headers).map(([header, text]) => [header, fillHeader(text, variables, place)]);
      return {
        name,
        url,
        transport: transport === 'sse' ? 'sse' : 'streamable-http',
        headers: parseInput(httpHeaders, Object.fromEntries(filled), place),
      };
    },
  );
}

/** Unlike in an `env` table, a variable may be a part of the value, as in "Bearer ${TOKEN}". */
function fillHeader(text: string, variables: Variables, place: string): string {
  return text.replace(/\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g, (_whole, name: string, fallback?: string) => {
    const value = variables(name) ?? fallback;
    if (value === undefined) throw missingVariable(place, name);
    return value;
  });
}
