// The timeline's packets under each policy, and what can be said of one.

// By policy, in order of arrival.
const packetsOf = timeline.policies.map((columns) =>
  timeline.arrival.map((arrival, i) => ({
    number: timeline.first_packet + i,
    arrival,
    deadline: timeline.deadline[i],
    bytes: timeline.size_bytes[i],
    link: columns.link[i],
    start: columns.start[i],
    end: columns.end[i],
    outcome: data.outcomes[columns.outcome[i]].replace("_", " "),
    cause: data.causes[columns.cause[i]],
  })),
);

// By policy, in order of sending. Those from outside the timeline's packets have no arrival or outcome.
const sendsOf = timeline.policies.map(({ outside }, policy) =>
  outside.packet
    .map((number, i) => ({ number, link: outside.link[i], start: outside.start[i], end: outside.end[i] }))
    .concat(packetsOf[policy].filter((packet) => packet.start !== null))
    .sort((a, b) => a.start - b.start),
);

const hasGrants = Boolean(timeline.policies[0].grants);
const oneTransmitter = !hasGrants && sendsOf.every((sends) => sends.every((send, i) => !i || sends[i - 1].end <= send.start));

function findPacket(policy, number) {
  return packetsOf[policy][number - timeline.first_packet] ?? sendsOf[policy].find((send) => send.number === number);
}

const ms = (time) => `${Number(time.toFixed(3))} ms`;
const packetName = (packet) => `packet ${packet.number} of ${linkName(packet.link)}`;

function fate({ outcome, cause }) {
  if (!outcome) return "outside this timeline";
  return cause && cause.label !== outcome ? `${outcome}, ${cause.label}` : outcome;
}

function packetDetails(packet) {
  const { arrival, deadline, start, end } = packet;
  if (!packet.outcome) return [packetName(packet), `on the air from ${ms(start)} to ${ms(end)}`, fate(packet)];
  return [
    packetName(packet),
    `${packet.bytes} bytes, arrived at ${ms(arrival)}, deadline ${ms(deadline)}`,
    start === null ? "never sent" : `waited ${ms(start - arrival)}, then on the air for ${ms(end - start)}`,
    fate(packet),
  ];
}

// Who was on the air while a packet waited, from the link that took longest.
function servedMeanwhile(policy, packet) {
  const times = new Map();
  for (const send of sendsOf[policy]) {
    const shared = Math.min(send.end, packet.start ?? packet.end) - Math.max(send.start, packet.arrival);
    if (shared > 0) times.set(send.link, (times.get(send.link) ?? 0) + shared);
  }
  return [...times].sort((a, b) => b[1] - a[1]).map(([link, time]) => `${linkName(link)} for ${ms(time)}`);
}

const shellQuoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

// The file holds only the way from itself to the trace. The browser knows the rest, if it shares the shell's paths.
function traceFolder() {
  const isLocal = location.protocol === "file:" && !location.host && !/^\/[a-z]:/i.test(location.pathname);
  if (!isLocal || timeline.folder === null) return null;
  try {
    const here = decodeURIComponent(location.pathname.slice(0, location.pathname.lastIndexOf("/")));
    // Any ".." is left to the system, which knows where symbolic links lead.
    return timeline.folder === "." ? here || "/" : `${here}/${timeline.folder}`;
  } catch {
    return null; // The path is not UTF-8.
  }
}

function whatifCommand(policy, packet) {
  const options = timeline.policies[policy].whatif;
  const folder = shellQuoted(traceFolder() ?? `./${timeline.folder_name}`);
  return options && `ns3sched whatif ${folder} ${options} --episode ${timeline.episode} --packet ${packet.number}`;
}
