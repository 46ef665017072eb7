import { createRoot } from 'react-dom/client';
import { App } from './app.tsx';
import './styles/theme.css';
import './styles/layout.css';
import './styles/components.css';
import './styles/tables.css';
import './styles/heatmap.css';
import './styles/trial.css';
import './styles/changes.css';
import './styles/search.css';

createRoot(document.getElementById('app') as HTMLElement).render(<App />);
