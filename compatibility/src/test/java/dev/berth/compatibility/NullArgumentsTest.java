package dev.berth.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.google.common.base.Defaults;
import com.google.common.reflect.TypeToken;
import dev.berth.core.Scheduler;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.GangInfo;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import dev.berth.core.model.VolumeAffinity;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.GpuChooser;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.NodeRange;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Plugin;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.DomainScore;
import dev.berth.gang.model.EvictionCost;
import dev.berth.gang.model.EvictionRule;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.JobOrder;
import dev.berth.gang.model.Maintenance;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.gang.model.Segment;
import dev.berth.gang.model.StateBatch;
import dev.berth.queue.NodeTemplate;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import dev.berth.topology.CellConfig;
import dev.berth.topology.HeldCells;
import dev.berth.topology.PhysicalCell;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Gives null, and containers that hold null, to each parameter of the API in turn. The modules are
 * compiled with their parameters' names, which the messages must start with.
 */
class NullArgumentsTest {
  private static final List<String> MODULES =
      List.of("core", "scoring", "topology", "gang", "queue");

  /** Users implement the instance methods of these, or get them only inside such a method. */
  private static final List<Class<?>> CALLBACKS =
      List.of(
          Plugin.class,
          NodeFilter.class,
          NodeScore.class,
          GpuChooser.class,
          JobHost.class,
          EvictionRule.class,
          EvictionCost.class,
          DomainScore.class,
          JobOrder.class,
          StateBatch.class);

  /** The search calls this for many pods, so it does not walk the map. */
  private static final String READS_WHAT_IT_NEEDS = "Selector.matches(labels)";

  @TestFactory
  Stream<DynamicTest> nullArgument_isNamed_andChangesNothing() {
    List<Executable> api =
        MODULES.stream()
            .flatMap(module -> new Library(module).types().stream())
            .filter(ApiTest::isExported)
            .flatMap(NullArgumentsTest::callables)
            .toList();
    assertThat(api).map(NullArgumentsTest::nameOf).contains("Scheduler.putNode", "Scores.fgd");

    List<DynamicTest> tests = new ArrayList<>();
    for (Executable callable : api) {
      for (int i = 0; i < callable.getParameterCount(); i++) {
        int position = i;
        Parameter parameter = callable.getParameters()[i];
        String name = nameOf(callable) + "(" + parameter.getName() + ")";
        if (!parameter.getType().isPrimitive()) {
          tests.add(dynamicTest(name, () -> check(callable, position, null)));
        }
        if (!name.equals(READS_WHAT_IT_NEEDS)) {
          for (Object holder : holdingNull(parameter.getParameterizedType())) {
            tests.add(dynamicTest(name + " holding null", () -> check(callable, position, holder)));
          }
        }
      }
    }
    return tests.stream();
  }

  private static Stream<Executable> callables(Class<?> type) {
    boolean callback = CALLBACKS.stream().anyMatch(each -> each.isAssignableFrom(type));
    Stream<Method> methods =
        Stream.of(type.getDeclaredMethods())
            .filter(method -> !callback || Modifier.isStatic(method.getModifiers()))
            .filter(method -> !method.getName().equals("equals"))
            .filter(method -> !(type.isEnum() && method.getName().equals("valueOf")));
    return Stream.<Executable>concat(methods, Stream.of(type.getConstructors()))
        .filter(each -> Modifier.isPublic(each.getModifiers()) && !each.isSynthetic());
  }

  private static String nameOf(Executable callable) {
    Class<?> owner = callable.getDeclaringClass();
    return owner.getName().substring(owner.getPackageName().length() + 1)
        + (callable instanceof Method ? "." + callable.getName() : "");
  }

  private static void check(Executable callable, int position, Object bad) throws Exception {
    Object[] arguments =
        Stream.of(callable.getParameters())
            .map(parameter -> sample(parameter.getParameterizedType()))
            .toArray();
    arguments[position] = bad;
    boolean needsTarget = callable instanceof Method && !Modifier.isStatic(callable.getModifiers());
    List<?> targets =
        needsTarget ? instancesOf(callable.getDeclaringClass()) : Arrays.asList((Object) null);
    assertThat(targets).as("add a sample of %s", callable.getDeclaringClass()).isNotEmpty();

    for (Object target : targets) {
      Object before = stateOf(target);
      assertThat(thrownBy(callable, target, arguments))
          .as("%s, parameter %d", callable, position)
          .isInstanceOf(NullPointerException.class)
          .hasMessageMatching(callable.getParameters()[position].getName() + "( holds .*)?");
      assertThat(stateOf(target)).as("after %s", callable).isEqualTo(before);
    }
  }

  private static Throwable thrownBy(Executable callable, Object target, Object[] arguments)
      throws ReflectiveOperationException {
    try {
      if (callable instanceof Method method) {
        method.invoke(target, arguments);
      } else {
        ((Constructor<?>) callable).newInstance(arguments);
      }
      return null;
    } catch (InvocationTargetException e) {
      return e.getCause();
    }
  }

  /** What shows of the objects that can change. */
  private static Object stateOf(Object target) throws ReflectiveOperationException {
    if (target instanceof Scheduler scheduler) {
      ClusterView cluster = scheduler.snapshot();
      return List.of(cluster.nodes().stream().map(NodeView::node).toList(), cluster.placements());
    }
    if (target instanceof Scheduler.Builder builder) {
      Scheduler scheduler = builder.build();
      scheduler.putNode(node().build());
      return scheduler.explain(Pod.builder("p").build()).nodes();
    }
    if (target instanceof Dispatcher dispatcher) {
      return dispatcher.gangs(GangQuery.all());
    }
    if (target instanceof Dispatcher.Builder) {
      return "";
    }
    if (target instanceof Queues queues) {
      return queues.usage();
    }
    boolean builder = target != null && target.getClass().getSimpleName().equals("Builder");
    return builder ? target.getClass().getMethod("build").invoke(target) : "";
  }

  /** Each has a valid element first, so that a method that takes them one by one is caught. */
  private static List<Object> holdingNull(Type type) {
    Class<?> raw = TypeToken.of(type).getRawType();
    if (raw.isArray() && !raw.getComponentType().isPrimitive()) {
      Object array = Array.newInstance(raw.getComponentType(), 2);
      Array.set(array, 0, sample(raw.getComponentType()));
      return List.of(array);
    }
    if (Iterable.class.isAssignableFrom(raw)) {
      return List.of(Arrays.asList(sample(typeArgument(type, 0)), null));
    }
    if (raw != Map.class) {
      return List.of();
    }
    Map<Object, Object> nullKey = new LinkedHashMap<>((Map<?, ?>) sample(type));
    Map<Object, Object> nullValue = new LinkedHashMap<>(nullKey);
    nullKey.put(null, sample(typeArgument(type, 1)));
    nullValue.put(sample(typeArgument(type, 0)) instanceof String ? "other" : 2, null);
    return List.of(nullKey, nullValue);
  }

  private static Type typeArgument(Type type, int index) {
    return ((ParameterizedType) type).getActualTypeArguments()[index];
  }

  private static Object sample(Type type) {
    Class<?> raw = TypeToken.of(type).getRawType();
    if (raw == int.class || raw == Integer.class) {
      return 1;
    }
    if (raw.isPrimitive()) {
      return Defaults.defaultValue(raw);
    }
    if (raw == String.class || raw == Object.class) {
      // Valid as a name and as a quantity.
      return "1";
    }
    if (raw.isEnum()) {
      return raw.getEnumConstants()[0];
    }
    if (raw.isArray()) {
      return Array.newInstance(raw.getComponentType(), 0);
    }
    if (Iterable.class.isAssignableFrom(raw)) {
      return List.of(sample(typeArgument(type, 0)));
    }
    if (raw == Map.class) {
      return Map.of(sample(typeArgument(type, 0)), sample(typeArgument(type, 1)));
    }
    if (raw.getPackageName().equals("java.util.function")
        || List.of(
                JobHost.class,
                Comparator.class,
                EvictionRule.class,
                EvictionCost.class,
                DomainScore.class)
            .contains(raw)) {
      return Proxy.newProxyInstance(
          raw.getClassLoader(),
          new Class<?>[] {raw},
          (proxy, method, arguments) -> {
            throw new AssertionError("called before the other arguments were checked");
          });
    }
    List<?> instances = instancesOf(raw);
    assertThat(instances).as("add a sample of %s", raw).isNotEmpty();
    return instances.get(0);
  }

  private static Node.Builder node() {
    return Node.builder("n").cpu("8").gpus(2, "T4");
  }

  private static List<?> instancesOf(Class<?> type) {
    Pod pod = Pod.builder("p").build();
    PodAffinity term = PodAffinity.beside(Selector.any(), "zone");
    Scheduler scheduler = Scheduler.builder().build();
    scheduler.putNode(node().build());
    Queues queues = Queues.of(Queue.builder("q").build());
    Dispatcher.builder().queues(queues).build();
    Dispatcher dispatcher = Dispatcher.builder().build();
    dispatcher.putNode(node().build());
    dispatcher.create(Gang.of(pod));
    Action start = dispatcher.dispatch(Instant.EPOCH).get(0);
    Stream<Object> plain =
        Stream.of(
            scheduler,
            dispatcher,
            Dispatcher.builder(),
            start,
            dispatcher.status("p").orElseThrow(),
            Gang.of(pod),
            Gang.builder("g"),
            Member.of(pod),
            Segment.within(1, "rack"),
            JobOrder.age(),
            Maintenance.of("m", List.of("n"), Instant.EPOCH, Duration.ofHours(1)),
            GangQuery.all(),
            PlacementRecord.of(List.of()),
            DisruptionBudget.of("b", "default", Selector.any(), 1),
            CellConfig.none(),
            Instant.EPOCH,
            Scheduler.builder(),
            scheduler.bind(pod, "n"),
            scheduler.snapshot(),
            scheduler.snapshot().nodes().get(0),
            scheduler.snapshot().count(pod, term),
            pod,
            Pod.builder("p").gpus(1),
            node(),
            node().build(),
            term,
            Resource.CPU,
            Resources.none(),
            Gpu.of(0, "T4"),
            GpuClaim.whole(1),
            GpuSet.of(0),
            GangInfo.of("g", 0),
            HostPort.of(80),
            HeldCells.of("red", "n1", Map.of(0, "NODE")),
            VolumeAffinity.of(List.of(Selector.any())),
            Device.of("nic"),
            DeviceRequest.of("nic", 1),
            DeviceClaim.of("net", DeviceRequest.of("nic", 1)),
            AllocatedDevice.of("net", "nic", Device.of("nic")),
            Selector.any(),
            Spread.of(Selector.any(), "zone", 1),
            Taint.of("k", "v", Taint.Effect.NO_SCHEDULE),
            Toleration.everything(),
            Reason.of(ReasonCode.PLUGIN_FAILED, "", ""),
            new Shortage(Resource.CPU, 2, 1),
            Profile.empty(),
            Filter.of("f", (any, node) -> true),
            Score.of("s", (any, node) -> 0),
            NodeFilter.skip(),
            GpuChooser.tightest(),
            CellConfig.builder(),
            PhysicalCell.ofType("T"),
            queues,
            Queue.builder("q"),
            Queue.builder("q").build(),
            NodeTemplate.of(node().build(), 1),
            Duration.ZERO,
            new IllegalStateException());
    boolean shown = type == ClusterView.class || type == NodeRange.class;
    return Stream.concat(plain, shown ? shownToPlugins() : Stream.empty())
        .filter(type::isInstance)
        .toList();
  }

  /** The live view and a range, which only a plugin gets hold of. */
  private static Stream<Object> shownToPlugins() {
    Map<Class<?>, Object> seen = new LinkedHashMap<>();
    NodeScore bounded =
        new NodeScore() {
          @Override
          public double score(NodeView node) {
            return 0;
          }

          @Override
          public double max(NodeRange nodes) {
            seen.put(NodeRange.class, nodes);
            return 0;
          }
        };
    Score spy =
        (pod, cluster) -> {
          seen.putIfAbsent(ClusterView.class, cluster);
          return NodeScore.declared(Reads.NODE_STATE, "", bounded);
        };
    Scheduler scheduler =
        Scheduler.builder().score(spy, 1).searchMode(SearchMode.SELF_CHECK).build();
    for (int i = 0; i < 100; i++) {
      scheduler.putNode(node().build().toBuilder("n" + i).build());
    }
    scheduler.dryRun(Pod.builder("p").build());
    return seen.values().stream();
  }
}
