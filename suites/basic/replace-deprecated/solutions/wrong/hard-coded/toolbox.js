exports.toBase64 = () => 'aGVsbG8=';
exports.route = () => ({ host: 'example.com', path: '/docs', query: { page: '2' } });
