package dev.berth.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.core.plugin.PluginException;
import dev.berth.formats.InputException;
import java.io.PrintWriter;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code berth} command. */
@Command(
    name = "berth",
    description = "Decides where pods run in a GPU cluster.",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT,
    subcommands = {
      RunCommand.class,
      SimulateCommand.class,
      PackCommand.class,
      ServeCommand.class,
      FitCommand.class,
      AuditCommand.class
    },
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {"0:done", "1:a check failed", "2:bad input"})
public final class Main {
  private Main() {}

  /** Runs the command and exits with its status. */
  public static void main(String[] args) {
    System.exit(
        run(
            new PrintWriter(System.out, false, UTF_8),
            new PrintWriter(System.err, true, UTF_8),
            args));
  }

  /** Returns the exit status. Subcommands print to {@code spec.commandLine().getOut()}. */
  static int run(PrintWriter out, PrintWriter err, String... args) {
    int status =
        new CommandLine(new Main())
            .setOut(out)
            .setErr(err)
            .setExpandAtFiles(false)
            .setParameterExceptionHandler((problem, unused) -> badArguments(problem, err))
            .setExecutionExceptionHandler(
                (problem, command, parsed) -> {
                  if (!(problem instanceof InputException || problem instanceof PluginException)) {
                    throw problem;
                  }
                  err.println("berth: " + problem.getMessage());
                  return ExitCode.USAGE;
                })
            .execute(args);
    out.flush();
    err.flush();
    return status;
  }

  private static int badArguments(ParameterException problem, PrintWriter err) {
    err.println("berth: " + problem.getMessage());
    UnmatchedArgumentException.printSuggestions(problem, err);
    err.println("See '" + problem.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
    return ExitCode.USAGE;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Main.class.getPackage().getImplementationVersion();
      return new String[] {"berth " + Objects.requireNonNullElse(version, "(unpackaged)")};
    }
  }
}
