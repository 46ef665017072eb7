/** A shell, a template, TOML or an agent's own syntax would each change some part of this. */
export const AWKWARD_INSTRUCTIONS = [
  `--Say "it's" ''' """ once, in café style.`,
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it must not be filled in
  'Keep $HOME, ${EVALFARM_MODEL}, ${MCP_NAME}, $(touch ran), `touch ran`, $& and \\n as they are.',
  'Use @dataclass, {env:HOME}, <b>tags</b> and <!-- comments -->.',
].join('\n');
