package dev.berth.testkit.internal.contract;

import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.DomainCounts;
import dev.berth.core.plugin.HeldAffinity;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Reads;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Stands between a plugin and the cluster for one decision, and sees each call. While the plugin
 * answers about a node, a call that its declaration does not cover is a fault, whatever the answer.
 * {@code prepare} may read anything, since the key can cover it.
 */
final class Recorder {
  /** The methods of {@link NodeView} that only repeat the node as it was put. */
  private static final Set<String> SPEC =
      Set.of("node", "name", "label", "allocatable", "healthyGpus", "gpu");

  private record Question(NodeView node, Reads declared) {}

  private final String pod;

  /** One stand-in for each object, so that a plugin may compare them by identity. */
  private final IdentityHashMap<Object, Object> standIns = new IdentityHashMap<>();

  private final Set<String> readInPrepare = new TreeSet<>();
  private final Set<String> labelsSought = new HashSet<>();
  private @Nullable Question question;
  private @Nullable ContractViolation violation;

  Recorder(String pod) {
    this.pod = pod;
  }

  ClusterView watched(ClusterView cluster) {
    return standIn(ClusterView.class, cluster);
  }

  /** Asks the plugin about a node, and throws if it read more than it declares. */
  <T> T ask(NodeView node, Reads declared, Function<NodeView, T> plugin) {
    question = new Question(node, declared);
    T answer = plugin.apply(standIn(NodeView.class, node));
    question = null;
    // Thrown here and not from the call itself, where the plugin could catch it.
    if (violation != null) {
      throw violation;
    }
    return answer;
  }

  /** The methods called outside any question, by name. */
  Set<String> readInPrepare() {
    return readInPrepare;
  }

  Set<String> labelsSought() {
    return labelsSought;
  }

  private <T> T standIn(Class<T> type, T real) {
    return type.cast(
        standIns.computeIfAbsent(
            real,
            unused ->
                Proxy.newProxyInstance(
                    type.getClassLoader(), new Class<?>[] {type}, new Tap(real))));
  }

  @SuppressWarnings("ReferenceEquality") // A view has one object for each node.
  private void record(Object target, Method method) {
    if (question == null) {
      readInPrepare.add(nameOf(method));
    } else if (violation == null && question.declared() != Reads.ANYTHING) {
      if (target != question.node()) {
        String other = target instanceof NodeView node ? " of " + node.name() : "";
        violation = fault(ContractViolation.Rule.READS_CLUSTER, question, nameOf(method) + other);
      } else if (question.declared() == Reads.NODE_SPEC && !SPEC.contains(method.getName())) {
        violation = fault(ContractViolation.Rule.READS_USAGE, question, nameOf(method));
      }
    }
  }

  private ContractViolation fault(ContractViolation.Rule rule, Question asked, String call) {
    return new ContractViolation(
        rule,
        "For %s on %s it calls %s, which Reads.%s does not cover"
            .formatted(pod, asked.node().name(), call, asked.declared()));
  }

  private static String nameOf(Method method) {
    return method.getDeclaringClass().getSimpleName() + "." + method.getName();
  }

  /** Puts stand-ins in place of the views that a call returns. */
  private @Nullable Object covered(@Nullable Object result) {
    if (result instanceof NodeView node) {
      return standIn(NodeView.class, node);
    }
    if (result instanceof DomainCounts counts) {
      return standIn(DomainCounts.class, counts);
    }
    if (result instanceof HeldAffinity held) {
      return new HeldAffinity(held.term(), standIn(DomainCounts.class, held.holders()));
    }
    if (result instanceof List<?> list) {
      return list.stream().map(this::covered).toList();
    }
    return result instanceof Optional<?> optional ? optional.map(this::covered) : result;
  }

  private static @Nullable Object uncovered(@Nullable Object argument) {
    return argument instanceof Proxy && Proxy.getInvocationHandler(argument) instanceof Tap tap
        ? tap.real
        : argument;
  }

  private final class Tap implements InvocationHandler {
    private final Object real;

    Tap(Object real) {
      this.real = real;
    }

    @Override
    public @Nullable Object invoke(
        Object proxy, Method method, @Nullable Object @Nullable [] arguments) throws Throwable {
      if (method.getDeclaringClass() != Object.class) {
        record(real, method);
      }
      for (int i = 0; arguments != null && i < arguments.length; i++) {
        arguments[i] = uncovered(arguments[i]);
      }
      if (arguments != null && question != null && method.getName().equals("label")) {
        labelsSought.add(String.valueOf(arguments[0]));
      }
      try {
        return covered(method.invoke(real, arguments));
      } catch (InvocationTargetException e) {
        throw e.getTargetException();
      }
    }
  }
}
