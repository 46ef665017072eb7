import { execFileSync } from 'node:child_process';
import { Project } from './project.ts';

/** A user's folder that is a git repository. */
export class Repository extends Project {
  git(...args) {
    const author = ['-c', 'user.name=u', '-c', 'user.email=u@localhost', '-c', 'commit.gpgsign=false'];
    return execFileSync('git', [...author, ...args], { cwd: this.dir, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  /** Commits these files, and whatever is staged. Returns the commit's id. */
  commit(files, message = 'A change') {
    this.git('init', '-q', '-b', 'main');
    this.write(files).git('add', '--force', '--', ...Object.keys(files));
    this.git('commit', '-q', '--allow-empty', '-m', message);
    return this.git('rev-parse', 'HEAD');
  }
}
