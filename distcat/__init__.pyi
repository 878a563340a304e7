from .alignment.aligner import Aligner as Aligner
from .alignment.fit import align as align
from .any_model import evaluate as evaluate
from .any_model import load as load
from .categories.dry_run import Plan as Plan
from .categories.dry_run import plan_induction as plan_induction
from .categories.fit import induce as induce
from .categories.lexicon.queries import Lexicon as Lexicon
from .categories.lexicon.report.writing import report as report
from .categories.tagger import Tagger as Tagger
from .categories.tagger import Token as Token
from .categories.tagging.corpus import tag_corpus as tag_corpus
from .categories.tagging.files import tag_files as tag_files
from .engines.execution import Execution as Execution
from .errors import DistcatError as DistcatError
from .errors import DistcatWarning as DistcatWarning
from .errors import UserError as UserError
from .parsing.fit import parse as parse
from .parsing.parser import Parser as Parser
from .segmentation.fit import segment as segment
from .segmentation.segmenter import Segmenter as Segmenter
from .store.pruning import Pruning as Pruning
from .store.pruning import prune as prune
from .store.versions import rollback as rollback
from .store.versions import versions as versions

__version__: str
