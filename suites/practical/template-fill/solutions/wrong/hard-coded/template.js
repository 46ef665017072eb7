exports.fill = (template, values) =>
  template
    .replace('{{ id }}', values.id)
    .replace('{{address.city}}', values.address?.city)
    .replace('{{ eta | soon }}', 'soon');
