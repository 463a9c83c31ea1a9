package dev.berth.gang;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Node;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangEvent;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.StateBatch;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A host whose store is a map. It confirms starts if told to, and leaves all else to the test. */
class MemoryHost implements JobHost {
  final Map<String, String> store = new TreeMap<>();
  final List<StateBatch> batches = new ArrayList<>();
  final List<GangEvent> events = new ArrayList<>();
  final List<Exception> errors = new ArrayList<>();

  /** The calls of the last {@link #settle}, such as {@code start g-0}. */
  final List<String> calls = new ArrayList<>();

  private final Map<String, Attempt> latest = new HashMap<>();
  private final Supplier<Dispatcher.Builder> builder;
  private final List<Node> nodes;
  Dispatcher berth;
  Instant now = Instant.EPOCH;
  boolean confirms = true;

  /** Its nodes are n0, n1 and so on, of eight cards. */
  MemoryHost(int nodes) {
    this(nodes, Dispatcher::builder);
  }

  MemoryHost(int nodes, Supplier<Dispatcher.Builder> builder) {
    this.builder = builder;
    this.nodes = IntStream.range(0, nodes).mapToObj(i -> Rig.node("n" + i, 8)).toList();
    berth = restored();
  }

  private Dispatcher restored() {
    Dispatcher next = builder.get().listener(events::add).build();
    next.restore(Lists.reverse(List.copyOf(store.values())));
    nodes.forEach(next::putNode);
    return next;
  }

  MemoryHost restart() {
    berth = restored();
    return settle();
  }

  MemoryHost create(Gang.Builder... gangs) {
    Stream.of(gangs).forEach(gang -> berth.create(gang.build()));
    return settle();
  }

  MemoryHost settle() {
    calls.clear();
    berth.settle(now, this);
    return this;
  }

  MemoryHost after(Duration time) {
    now = now.plus(time);
    return settle();
  }

  MemoryHost succeed(String... pods) {
    Stream.of(pods).forEach(pod -> berth.succeeded(id(pod)));
    return settle();
  }

  MemoryHost gone(String... pods) {
    Stream.of(pods).forEach(pod -> berth.gone(id(pod)));
    return settle();
  }

  MemoryHost failStart(String pod) {
    berth.startFailed(id(pod));
    return settle();
  }

  long id(String pod) {
    return attempt(pod).id();
  }

  Attempt attempt(String pod) {
    return requireNonNull(latest.get(pod), pod);
  }

  GangStatus status(String gang) {
    return berth.status(gang).orElseThrow();
  }

  ReasonCode cause(String gang) {
    return status(gang).reasons().get(0).code();
  }

  @Override
  public void store(StateBatch batch) throws Exception {
    batches.add(batch);
    batch.applyTo(store);
  }

  @Override
  public void start(Attempt attempt) throws Exception {
    calls.add("start " + attempt.pod().name());
    latest.put(attempt.pod().name(), attempt);
    if (confirms) {
      berth.started(attempt.id());
    }
  }

  @Override
  public void stop(Attempt attempt) {
    calls.add("stop " + attempt.pod().name());
  }

  @Override
  public void check(Attempt attempt) {
    calls.add("check " + attempt.pod().name());
  }

  @Override
  public void ended(GangStatus gang) {
    calls.add(gang.state() + " " + gang.gang());
  }

  @Override
  public void onError(Exception error) {
    errors.add(error);
  }
}
