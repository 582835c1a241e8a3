// A job's page.

const LAYERS_IN_BARS = 10;
const LAYERS_IN_CURVES = 6;

/** The job's tasks, those with the largest share of the model's time first. */
function layersOf(job) {
  return job.tasks
    .map((task, index) => ({
      ...task,
      number: index + 1,
      label: `${index + 1}: ${shortened(task.nodes[0] ?? shape(task.shape), 16)}`,
      share: task.calls * task.best?.latency_us / job.total.latency_us,
    }))
    .sort((a, b) => (b.share || 0) - (a.share || 0));
}

function jobTiles(job) {
  const {total} = job;
  const ofTasks = some => (some < job.tasks.length ? `${some} of ${job.tasks.length} tasks` : counted(some, 'task'));
  const left = job.progress >= 0.05 && `about ${duration(job.elapsed_s * (1 / job.progress - 1))} left`;
  return tiles(
    job.state === 'running' && ['Progress', bar(job.progress), left],
    ['Tuned layers\' total', microseconds(total.latency_us || null), ofTasks(total.tasks)],
    total.compared_tasks && ["Vendor's total", microseconds(total.vendor_latency_us),
      `${ofTasks(total.compared_tasks)}; ${ratio(total.vendor_latency_us / total.compared_latency_us)} our time`],
    total.compared_tasks && ['Speed-up, geometric mean', speedup(total.mean_speedup),
      `${ratio(total.mean_generated_speedup)} by generated kernels alone`],
    ['New trials', count(job.new_trials), `in ${duration(job.elapsed_s)}`]);
}

function jobCharts(job, layers) {
  const timed = layers.filter(layer => layer.best);
  const compared = timed.filter(layer => layer.vendor).slice(0, LAYERS_IN_BARS);
  const curves = layers.filter(layer => layer.convergence.length > 0).slice(0, LAYERS_IN_CURVES)
    .map(({label, convergence}) =>
      ({label, points: convergence.map(([trials, us]) => [trials, us / convergence.at(-1)[1]])}));
  return timed.length > 0 && columns(
    compared.length > 0 &&
      section('Against the vendor', 'The layers that take longest.', vendorChart(compared)),
    curves.length > 0 &&
      section('Convergence', 'The best so far, for the layers that take longest.',
        convergenceChart(curves, 'Time, relative to the best')),
    section('Roofline', 'A larger dot is a larger share of the time.', rooflineChart(timed, job.memory_gb_per_s)));
}

function layerTable(job, layers) {
  const name = ({nodes}) => shortened(nodes[0] ?? 'task', 28) + (nodes.length > 1 ? ` +${nodes.length - 1}` : '');
  const trials = layer => {
    const all = sum(Object.values(layer.trials));
    const failed = all - (layer.trials.ok ?? 0);
    return [count(all), failed > 0 && element('span', {class: 'bad'}, ` (${count(failed)} failed)`)];
  };
  return table('Layers', layers,
    ['#', layer => layer.number, 'number'],
    ['Nodes', layer => (job.device === '' ? name(layer)
      : link('task', keyOf({...job, ...layer}), name(layer), layer.nodes.join('\n') || layer.workload))],
    ['Shape', layer => shape(layer.shape)],
    layers.some(layer => layer.state !== 'done') && ['State', layer => badge(layer.state)],
    ['Share of time', layer => (layer.best ? bar(layer.share, layers[0].share) : DASH), 'number'],
    ...standingColumns,
    ['Of roofline', layer => percent(layer.roofline_us / layer.best?.latency_us), 'number'],
    ['Trials', trials, 'number']);
}

function jobRemarks(job) {
  const tasksOf = new Map();
  job.tasks.forEach((task, index) => {
    const texts = [!task.best && task.message, task.best?.message,
                   task.vendor_message && `no vendor time: ${task.vendor_message}`];
    for (const text of texts.filter(Boolean)) tasksOf.set(text, [...tasksOf.get(text) ?? [], index + 1]);
  });
  return [
    ...job.notices,
    ...[...tasksOf].map(([text, tasks]) => `${tasks.length > 1 ? 'Tasks' : 'Task'} ${tasks.join(', ')}: ${text}`),
    ...job.skipped.map(({node, reason}) => `Skipped ${node}: ${reason}`),
    job.total.leaves_out.length > 0 && `Layout conversions left out of the total: ${job.total.leaves_out.join('; ')}`,
  ].filter(Boolean);
}

function jobPage(job) {
  const layers = layersOf(job);
  const remarks = jobRemarks(job);
  const precisions = [...new Set(layers.map(layer => layer.precision))];
  return [
    heading([`Job ${job.job}: ${job.name} `, badge(job.state)],
      note([job.device, precisions.join(', '), `${job.cache} cache`, `submitted ${moment(job.created_unix_ms)}`].filter(Boolean).join(' · ')),
      job.message !== '' && element('p', {class: job.state === 'failed' && 'bad'}, job.message)),
    jobTiles(job),
    jobCharts(job, layers),
    section('Layers', "Times are for one call. The vendor's may leave the epilogue out.",
      layers.length === 0 ? empty('The job has no tasks.') : layerTable(job, layers)),
    failuresSection(job.failures),
    remarks.length > 0 && section('Notes', null, list(remarks)),
  ];
}
