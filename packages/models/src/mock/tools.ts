import type { MockScript, MockTool, MockToolCall } from './script.ts';

/** The tools of a request, in whichever protocol's shape. */
export function toolsOf(list: unknown, namespace?: string): MockTool[] {
  return (Array.isArray(list) ? list : []).flatMap((entry): MockTool[] => {
    if (entry.functionDeclarations) return toolsOf(entry.functionDeclarations);
    if (entry.type === 'tool_search_output' || entry.type === 'additional_tools') return toolsOf(entry.tools);
    if (entry.type === 'namespace') return toolsOf(entry.tools, entry.name);
    if (entry.type === 'custom' && entry.format) return [{ name: entry.name, namespace, properties: {}, required: [] }];
    const tool = entry.function ?? entry;
    const schema = tool.input_schema ?? tool.parametersJsonSchema ?? tool.parameters;
    if (!schema) return [];
    const name = tool.name ?? tool.type;
    return [{ name, namespace, properties: schema.properties ?? {}, required: schema.required ?? [] }];
  });
}

/** A call of codex's `exec`, if the agent offers it. It takes JavaScript, and its other tools are called from there. */
export function scriptCall(tools: MockTool[], script: string): MockToolCall | undefined {
  const tool = tools.find(({ name }) => name === 'exec');
  return tool && { name: tool.name, namespace: tool.namespace, arguments: script, isCustom: true };
}

/** A call of the agent's shell tool, whatever it is named and however it takes its command. */
export function shellCall(tools: MockTool[], command: string): MockToolCall {
  const tool = tools.find(({ name }) => /^(bash|shell|shell_command|exec_command|run_shell_command)$/i.test(name));
  const script = !tool && scriptCall(tools, `text(await tools.exec_command(${JSON.stringify({ cmd: command })}))`);
  if (script) return script;
  const field = Object.keys(tool?.properties ?? {}).find((name) => name === 'command' || name === 'cmd');
  if (!tool || !field)
    throw new Error(`the agent offers no shell tool that I know, among: ${tools.map(({ name }) => name).join(', ')}`);
  const others = Object.fromEntries(tool.required.map((name) => [name, 'Runs a command']));
  const value = tool.properties[field]?.type === 'array' ? ['bash', '-c', command] : command;
  return { name: tool.name, namespace: tool.namespace, arguments: { ...others, [field]: value } };
}

/** A model that runs these commands, one each turn, and then answers. */
export function runsCommands(commands: string[], answer = 'Done.'): MockScript {
  return ({ toolResults, tools }) => {
    const command = commands[toolResults];
    return command === undefined ? { text: answer } : { toolCalls: [shellCall(tools, command)] };
  };
}
