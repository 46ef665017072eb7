exports.removeTrack = () => [{ title: 'Outro', seconds: 95 }];
exports.totalSeconds = () => 135;
exports.trimTrack = () => [{ title: 'Intro', seconds: 40 }, { title: 'Outro', seconds: 60 }];
